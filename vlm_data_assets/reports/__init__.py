"""What people read: the summary, the report page and the audit."""
