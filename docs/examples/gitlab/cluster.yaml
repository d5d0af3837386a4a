# ci/cluster.yaml: one cluster. The runner has rollwright, an ssh key for the hosts, and a lasting
# ROLLWRIGHT_SNAPSHOT_DIR.
stages: [plan, run, finish]

variables:
  ROLLWRIGHT_STATE_DIR: state

.sitting:
  when: manual
  allow_failure: false
  artifacts:
    when: always
    paths: [state]
    reports: { junit: run.xml }

plan:
  stage: plan
  script: rollwright plan etcd-upgrade --cluster "clusters/$CLUSTER.yaml" --out plan.json
  artifacts:
    paths: [plan.json]

# Exit 3 is the point of no return, waiting for the next job.
run:
  extends: .sitting
  stage: run
  script: rollwright run etcd-upgrade --cluster "clusters/$CLUSTER.yaml" --plan plan.json --junit run.xml || [ $? = 3 ]

# Naming the run makes this a no-op if it has succeeded already.
finish:
  extends: .sitting
  stage: finish
  script: rollwright resume state/runs/* --cluster "clusters/$CLUSTER.yaml" --yes --junit run.xml
