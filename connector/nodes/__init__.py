"""The nodes: each turns resolved parameters and an item into a `Call`."""
