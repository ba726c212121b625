"""The problem itself: attacks, risks, argument checks and result types."""
