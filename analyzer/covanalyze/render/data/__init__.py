"""Reports for programs to read: JSON and SARIF."""
