"""The health record: each vehicle's flights, what they show, and its open alarms."""
