"""Transactions, the ledger and backups. Knows bytes and paths, and no JavaScript."""
