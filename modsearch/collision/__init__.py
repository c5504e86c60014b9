"""The exact collision test with coal, and the capsules that screen for it."""
