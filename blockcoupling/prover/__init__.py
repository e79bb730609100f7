"""From a request to a result: the search, the bracket, the evidence and the plan."""
