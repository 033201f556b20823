"""Everything that leaves this process passes here: egress policy, credentials, connections and retries."""
