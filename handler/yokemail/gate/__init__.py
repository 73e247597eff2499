"""Who may wake the agent. Pure: headers, policy and counters in, a verdict with a reason out."""
