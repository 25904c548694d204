# Alerts for Sluice. Name this file under rule_files in prometheus.yml, and call the scrape job "sluice".
# The thresholds suit a broker with steady traffic; docs/monitoring.md explains the metrics.
groups:
  - name: sluice-availability
    rules:
      - alert: SluiceDown
        expr: up{job="sluice"} == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} does not answer scrapes. Check that the broker runs, and read its log. If it runs,
            check the scrape's login, and whether the broker is at max-connections.

      - alert: SluiceNotScraped
        expr: absent(up{job="sluice"})
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            Prometheus has no target in a job named "sluice", so SluiceDown cannot fire. Add the broker to that job, or
            change the job's name in these rules.

      - alert: SluiceRestarting
        expr: resets(sluice_uptime_seconds[30m]) >= 3
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} has restarted {{ $value }} times in 30 minutes. Read its log for the cause, and the
            system's for a kill for lack of memory.

      - alert: SluiceStoreNotAccepting
        expr: sluice_store_accepting == 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} refuses every event that it should store. Its log says why. Free some of its disk,
            drain or purge the largest queues, or raise max-data.

      - alert: SluiceBacklogFull
        expr: sluice_full_backlogs > 0
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: >-
            {{ $labels.instance }} has full queues ({{ $value }}), and nobody gets the events that they refuse.
            "sluice status" names them. Consume, purge or delete them, or raise max-backlog.

  - name: sluice-traffic
    rules:
      - alert: SluiceRefusingEvents
        expr: rate(sluice_events_refused_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} keeps refusing events, as {{ $labels.reason }}. Each publisher is told the cause, so
            read their errors, and mend the publisher, its rights or the limit that the error names.

      # By kind, because the metrics by name include retained histories, which are meant to grow.
      - alert: SluiceBacklogGrowing
        expr: >-
          sluice_backlog_events{kind=~"durable|group"} > 10000
          and deriv(sluice_backlog_events{kind=~"durable|group"}[15m]) > 0
        for: 30m
        labels: { severity: warning }
        annotations:
          summary: >-
            The {{ $labels.kind }} backlogs of {{ $labels.instance }} have grown for 30 minutes, to
            {{ $value | humanize }} events. Find the queue with "sluice queue list", and start more consumers, or
            delete it if it is abandoned.

      - alert: SluiceDeadLetters
        expr: increase(sluice_events_dropped_total{reason="dead_letter"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} has new dead letters. Find their source with "sluice queue list" or
            "sluice rule list". For a queue, read them with "sluice queue peek NAME --dead", mend the consumer, and run
            "sluice queue redrive NAME".

      - alert: SluiceQueuesDroppingEvents
        expr: rate(sluice_events_dropped_total{reason="queue_full"}[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            Full queues of {{ $labels.instance }} keep dropping their oldest events. Find them with
            "sluice queue list", and start more consumers or raise their max-backlog.

      - alert: SluiceSlowSubscribers
        expr: increase(sluice_disconnects_total{reason="slow_subscriber"}[15m]) > 0
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} has disconnected subscribers that read too slowly and held up publishers. Find them
            with "sluice connections --sort buffered", and narrow their filters, let them shed events, or give them a
            queue.

      - alert: SluiceWebhooksFailing
        expr: >-
          sum without (outcome) (rate(sluice_webhook_posts_total{outcome!="delivered"}[5m]))
          / sum without (outcome) (rate(sluice_webhook_posts_total[5m])) > 0.1
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $value | humanizePercentage }} of the webhook posts of {{ $labels.instance }} fail.
            "sluice queue show NAME" gives a queue's last failure. Mend the endpoint before its events use up their
            tries.

      - alert: SluiceRuleLagging
        expr: sluice_rule_lag_seconds > 60
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            The rule {{ $labels.name }} on {{ $labels.instance }} is {{ $value | humanizeDuration }} behind. See
            "sluice rule show {{ $labels.name }}", and check that no queue on its output topic is full.

      - alert: SluicePublishingSlow
        expr: histogram_quantile(0.99, rate(sluice_publish_latency_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} takes {{ $value | humanizeDuration }} to acknowledge an event, at the 99th
            percentile. If matching is slow too, look for unindexed filters in "sluice subscriptions". Otherwise check
            how long the disk takes to sync.

      - alert: SluiceDeliverySlow
        expr: histogram_quantile(0.99, rate(sluice_delivery_latency_seconds_bucket[5m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} takes {{ $value | humanizeDuration }} to deliver a live event, at the 99th
            percentile. Look for slow readers with "sluice connections --sort buffered", and check the processor's load.

  - name: sluice-access
    rules:
      - alert: SluiceReloadFailing
        expr: sluice_reload_failing == 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} cannot use a changed file of users or certificates, and keeps the old ones. Mend the
            file that its log names, before the next restart.

      - alert: SluiceManyRefusedLogins
        expr: rate(sluice_logins_total{outcome="refused"}[5m]) > 1
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.instance }} refuses {{ $value | humanize }} logins a second. Look for clients with an old
            password or token, and block the source if it is not yours.

      - alert: SluiceLoginsWaiting
        expr: min_over_time(sluice_logins_waiting[5m]) > 100
        labels: { severity: warning }
        annotations:
          summary: >-
            Logins arrive at {{ $labels.instance }} faster than it can check them. Look for clients that reconnect in a
            loop, or that open a connection for each event.

      - alert: SluiceUsersAtLimit
        expr: rate(sluice_user_limit_refusals_total[5m]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: >-
            Users of {{ $labels.instance }} keep reaching their max-{{ $labels.limit }}. Find them with
            "sluice users --near-limit", and mend the client, or raise the limit with "sluice passwd".

  - name: sluice-cluster
    rules:
      - alert: SluiceNoLeader
        expr: max by (job) (sluice_cluster_leading) == 0
        for: 30s
        labels: { severity: critical }
        annotations:
          summary: >-
            No node of {{ $labels.job }} leads, so it serves no clients. Bring a majority of its nodes up and in touch.

      - alert: SluiceNodeNotReady
        expr: min by (job, node) (sluice_cluster_ready) == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.node }} is away, cut off or still loading, so the cluster may not survive another loss. Read that
            node's log.

      - alert: SluiceNodeLagging
        expr: max by (job, node) (sluice_cluster_lag_commits) > 1000
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.node }} is {{ $value }} commits behind, and would be slow to take over. Check its disk and its link.

      - alert: SluiceLeaderChanging
        expr: max by (job) (changes(sluice_cluster_term[15m])) > 5
        labels: { severity: warning }
        annotations:
          summary: >-
            {{ $labels.job }} keeps electing leaders, and each election disconnects every client. Look for long pauses of
            the JVM, a slow disk, or lost packets.

  - name: sluice-memory
    rules:
      - alert: SluiceSubscriptionMemoryNearLimit
        expr: sluice_subscription_memory_bytes / sluice_subscription_memory_limit_bytes > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            Subscriptions take {{ $value | humanizePercentage }} of their memory on {{ $labels.instance }}, and new ones
            are refused at the limit. Delete unused filters and sessions, or raise the heap and subscription-memory.

      - alert: SluiceBuffersNearLimit
        expr: sluice_buffered_bytes / sluice_buffer_limit_bytes > 0.8
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            Subscribers' buffers take {{ $value | humanizePercentage }} of total-buffer on {{ $labels.instance }}, and
            publishers are held at the limit. Find the slow readers with "sluice connections --sort buffered".

      # The metric includes garbage, so only its low point shows what is in use.
      - alert: SluiceHeapNearLimit
        expr: min_over_time(sluice_heap_bytes[15m]) / sluice_heap_limit_bytes > 0.85
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: >-
            The heap of {{ $labels.instance }} has stayed {{ $value | humanizePercentage }} full. Raise it with -Xmx in
            JAVA_OPTS, or lower subscription-memory and total-buffer.
