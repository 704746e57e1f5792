"""What a report on source code says, whatever its format."""
