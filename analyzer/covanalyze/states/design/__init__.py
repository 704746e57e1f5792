"""From a machine and a criterion to goals, findings and tests."""
