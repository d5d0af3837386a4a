# ci/cluster.yaml: one cluster. The runner has rollwright, an ssh key for the hosts, and a lasting
# /var/lib/rollwright-ci. A job that is retried gets no artifacts of its failed try, so the state lies there too.
stages: [plan, run, finish]

variables:
  ROLLWRIGHT_STATE_DIR: /var/lib/rollwright-ci/state/$CI_PIPELINE_ID
  ROLLWRIGHT_SNAPSHOT_DIR: /var/lib/rollwright-ci/snapshots

.invocation:
  when: manual
  allow_failure: false
  artifacts:
    when: always
    reports: { junit: run.xml }

plan:
  stage: plan
  script: rollwright plan etcd-upgrade --cluster "clusters/$CLUSTER.yaml" --out plan.json
  artifacts:
    paths: [plan.json]

# Exit 3 is the point of no return, waiting for the next job.
run:
  extends: .invocation
  stage: run
  script: rollwright run etcd-upgrade --cluster "clusters/$CLUSTER.yaml" --plan plan.json --junit run.xml || [ $? = 3 ]

# Naming the run makes this a no-op if it has succeeded already.
finish:
  extends: .invocation
  stage: finish
  script: rollwright resume "$ROLLWRIGHT_STATE_DIR"/runs/* --cluster "clusters/$CLUSTER.yaml" --yes --junit run.xml
