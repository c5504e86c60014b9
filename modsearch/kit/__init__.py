"""The cheapest kit: parts from which an arm for each job can be built in turn."""
