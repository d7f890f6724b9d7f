"""WTDAN, the weighted-transfer domain-adaptation network that names the kind of a sensor fault."""
