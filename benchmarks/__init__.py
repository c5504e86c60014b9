"""Speed and recall, each against a peer or a stated baseline."""
