"""Margins, offers, staking and the ledger."""
