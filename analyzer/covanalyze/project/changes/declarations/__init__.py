"""What has changed in declarations, and in other code outside functions, read from the syntax."""
