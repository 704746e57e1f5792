"""Reports for people to read: Markdown, HTML and flow graphs."""
