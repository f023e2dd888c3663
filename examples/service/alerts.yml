# Prometheus alerts for a handler that is scraped under `job_name: tapeline`.
# Feeds are silent out of hours, so mute TapelineFeedDown then, with Alertmanager's time intervals.
groups:
  - name: tapeline
    rules:
      - alert: TapelineDown
        expr: up{job="tapeline"} == 0
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "The handler at {{ $labels.instance }} does not answer."
          description: "See systemctl status and the journal of its unit."

      - alert: TapelineFeedDown
        expr: tapeline_input_up == 0
        for: 30s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.input }} is silent on every line."
          description: "The tape goes on without it. Check the network, and the status page of its venue."

      - alert: TapelineLineASilent
        expr: >-
          rate(tapeline_input_packets_a_total[1m]) == 0
          and rate(tapeline_input_packets_b_total[1m]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.input }} hears nothing on line A."
          description: "It has no second copy of a lost packet. Check the address, the interface and the switch."

      # This also fires for a feed that has no line_b=. Leave those out with {input!="..."}.
      - alert: TapelineLineBSilent
        expr: >-
          rate(tapeline_input_packets_b_total[1m]) == 0
          and rate(tapeline_input_packets_a_total[1m]) > 0
        for: 1m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.input }} hears nothing on line B."
          description: "It has no second copy of a lost packet. Check the address, the interface and the switch."

      - alert: TapelineMessagesMissing
        expr: increase(tapeline_input_missing_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.input }} has lost messages."
          description: "No line or server filled a gap. The journal and the recording give its range."

      - alert: TapelineKernelDrops
        expr: increase(tapeline_input_kernel_drops_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.input }} was not read in time, and the kernel dropped packets."
          description: "Raise socket_buffer= and net.core.rmem_max, or give the handler a core of its own."

      - alert: TapelineRawPacketsDropped
        expr: increase(tapeline_input_unrecorded_total[5m]) > 0
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }}: the raw recording lacks packets of {{ $labels.input }}."
          description: "Write it somewhere faster, or raise its buffer=. The tape is not affected."

      - alert: TapelineLateTrades
        expr: >-
          rate(tapeline_input_late_total[5m]) > 0.01 * rate(tapeline_input_out_total[5m])
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.input }} has over 1% of its trades out of order."
          description: "It is slower than the hold allows for. Run tapeline advise on the recording."

      - alert: TapelineOutputDown
        expr: tapeline_operator_up == 0
        for: 10s
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.operator }} cannot be written."
          description: "The journal says why. Check the disk or the broker before its backlog fills."

      - alert: TapelineOutputDropping
        expr: increase(tapeline_operator_dropped_total[5m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.run }}: {{ $labels.operator }} has dropped records."
          description: "Its backlog is full, or it has failed. The other outputs go on."
