"""What any layer may use: errors, notices, files, encodings and the clock."""
