"""Certificates as typed records, and the results that show them; see docs/certificates.md."""
