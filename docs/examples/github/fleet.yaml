# .github/workflows/fleet.yaml: a canary, then the other clusters two at a time.
name: etcd upgrade
on:
  workflow_dispatch:
    inputs:
      to:
        description: The exact etcd release
        required: true

jobs:
  canary:
    uses: ./.github/workflows/cluster.yaml
    with: { cluster: staging, to: "${{ inputs.to }}" }
    secrets: inherit

  fleet:
    needs: canary
    strategy:
      max-parallel: 2
      # A failure must not cancel a neighbour in the middle of its roll.
      fail-fast: false
      matrix:
        cluster: [prod-eu, prod-us, prod-ap]
    uses: ./.github/workflows/cluster.yaml
    with: { cluster: "${{ matrix.cluster }}", to: "${{ inputs.to }}" }
    secrets: inherit
