"""What every kind of analysis of a project needs."""
