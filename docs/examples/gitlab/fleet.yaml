# .gitlab-ci.yml: a canary, then the other clusters. Start it with ROLLWRIGHT_INPUT_TO set.
stages: [canary, fleet]

.cluster:
  resource_group: $CLUSTER
  trigger:
    include: ci/cluster.yaml
    strategy: depend
    forward: { pipeline_variables: true }

canary:
  extends: .cluster
  stage: canary
  variables: { CLUSTER: staging }

fleet:
  extends: .cluster
  stage: fleet
  parallel:
    matrix:
      - CLUSTER: [prod-eu, prod-us, prod-ap]
