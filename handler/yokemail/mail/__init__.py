"""IMAP, SMTP, bytes to mail and Markdown to reply."""
