# For a team that has a Prefect server already. The worker needs newsbayes installed, and the
# workspace at this path:
#
#   prefect worker start --pool newsbayes --type process    # creates the pool, and keeps running
#   NEWSBAYES_WORKSPACE=/srv/news prefect deploy --all
#
# For a second workspace on the same server, copy this file and change the two names.

name: newsbayes
pull: []  # the flows come with the installed package

definitions:
  common: &common
    parameters:
      workspace: "{{ $NEWSBAYES_WORKSPACE }}"
    work_pool:
      name: newsbayes
      job_variables:
        env:
          DO_NOT_TRACK: "1"
          PREFECT_LOGGING_LOGGERS_PREFECT_TASK_RUNS_LEVEL: WARNING  # no line for each task's end
    # After downtime all missed runs are due at once. One is enough, since it works from the data.
    concurrency_limit:
      limit: 1
      collision_strategy: CANCEL_NEW

deployments:
  - <<: *common
    name: nightly
    description: Train on every labelled article, and put the model live unless it is worse.
    entrypoint: newsbayes.flows.train.train
    schedules:
      - {slug: train, cron: "0 2 * * *", timezone: Asia/Shanghai}

  - <<: *common
    name: daily
    description: Label every article that has neither a label nor a prediction.
    entrypoint: newsbayes.flows.score.score
    schedules:
      - {slug: score, cron: "0 7 * * *", timezone: Asia/Shanghai}
