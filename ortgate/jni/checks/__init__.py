"""Native glue against Java classes."""
