global:
  scrape_interval: 5s
  scrape_timeout: 4s
  evaluation_interval: 5s

rule_files:
  - rules.yml

scrape_configs:
  - job_name: flightwatch # the rules and the dashboard look for this name
    file_sd_configs:
      - files: [vehicles.yml]
    # Away from loopback the service wants its token. Give the fleet one with --token-file, and put it here.
    # authorization:
    #   credentials_file: /etc/prometheus/flightwatch-token
