# docker compose -f deploy/compose.yaml up -d --build
services:
  flightwatch:
    build: ..
    image: flightwatch
    # The host's loopback reaches mavlink-router, and keeps the page off other networks.
    network_mode: host
    command: ["run", "${FLIGHTWATCH_SOURCE:-udpin:127.0.0.1:14551}"]
    # For a serial port, set FLIGHTWATCH_SOURCE=/dev/serial0,921600 and add:
    # devices: ["/dev/serial0:/dev/serial0"]
    volumes: ["state:/var/lib/flightwatch"]
    restart: unless-stopped
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    cpus: 1
    mem_limit: 400m
    pids_limit: 128
    logging:
      driver: local

volumes:
  state:
