# .github/workflows/cluster.yaml: one cluster. The runner has rollwright, an ssh key for the hosts,
# and a lasting ROLLWRIGHT_SNAPSHOT_DIR. The environment `maintenance` requires a reviewer.
name: one cluster
on:
  workflow_call:
    inputs:
      cluster: { type: string, required: true }
      to: { type: string, required: true }

env:
  CLUSTER: clusters/${{ inputs.cluster }}.yaml
  ROLLWRIGHT_INPUT_TO: ${{ inputs.to }}
  ROLLWRIGHT_STATE_DIR: state
  ROLLWRIGHT_WEBHOOK: ${{ secrets.ROLLWRIGHT_WEBHOOK }}

jobs:
  plan:
    runs-on: self-hosted
    steps:
      - uses: actions/checkout@v4
      - run: rollwright plan etcd-upgrade --cluster "$CLUSTER" --out plan.json
      - uses: actions/upload-artifact@v4
        with: { name: "plan-${{ inputs.cluster }}", path: plan.json }

  run:
    needs: plan
    runs-on: self-hosted
    environment: maintenance
    outputs:
      outcome: ${{ steps.run.outputs.outcome }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: "plan-${{ inputs.cluster }}" }
      # Exit 3 is the point of no return, waiting for the next job's approval.
      - id: run
        run: rollwright run etcd-upgrade --cluster "$CLUSTER" --plan plan.json --junit run.xml || [ $? = 3 ]
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: state-${{ inputs.cluster }}
          path: |
            state
            run.xml

  finish:
    needs: run
    if: needs.run.outputs.outcome == 'waiting'
    runs-on: self-hosted
    environment: maintenance
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with: { name: "state-${{ inputs.cluster }}" }
      - run: rollwright resume --cluster "$CLUSTER" --yes --junit run.xml
      # Running this job again then goes on from where it has stopped.
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: state-${{ inputs.cluster }}
          overwrite: true
          path: |
            state
            run.xml
