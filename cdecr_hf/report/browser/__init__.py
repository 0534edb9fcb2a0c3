"""What runs in the browser: the report's markup, its style, and the parts of its script."""
