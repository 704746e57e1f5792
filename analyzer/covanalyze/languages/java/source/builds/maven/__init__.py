"""Maven builds."""
