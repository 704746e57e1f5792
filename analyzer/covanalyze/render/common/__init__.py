"""What every format is built with: escaping, messages, templates and sheets."""
