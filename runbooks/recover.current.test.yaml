# These need etcd 3.6.14, which only GitHub has.
schema: 1
runbook: recover
scenarios:
  a restore that lacks etcdutl is given one:
    lab: { kind: kops, options: "--kops 1.36.2 --kubernetes 1.32.4 --etcd 3.6.12 --masters 1" }
    faults:
      - local: |
          cp "$(rollwright lab fetch 3.6.14)/etcdutl" .
          export KOPS_CLUSTER_NAME=lab.k8s.local KOPS_STATE_STORE=s3://lab-state
          lab/bin/kops-1.36.2 edit cluster --set 'cluster.spec.etcdClusters[*].version=3.5.31'
          lab/bin/kops-1.36.2 update cluster --yes --admin
          lab/bin/kops-1.36.2 rolling-update cluster --cloudonly --force --control-plane-interval 1s --yes --instance-group master-us-east-1a
          for log in etcd etcd-events; do
            until grep -qs 'etcdutl: no such file' lab/hosts/*/root/var/log/$log.log; do sleep 0.5; done
          done
      - diagnosed: restore-tool-missing
    inputs: { etcdutl: ./etcdutl, soak: 1s, patience: 2m }
    answers: { recoveries: supply-etcdutl }
    expect:
      path: supply-etcdutl
      state:
        - kops.running == '3.5.31'
        - { local: rollwright lab kops keys --dir lab }
