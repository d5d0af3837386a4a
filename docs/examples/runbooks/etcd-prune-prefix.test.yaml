schema: 1
scenarios:
  the prefix goes and other keys stay:
    lab: &lab { options: --hosts 1 }
    inputs: { prefix: /old/, at_most: 2, etcdctl: ../main/bin/etcdctl }
    faults: &keys
      # Leaves a script, ctl, on the host for the expectations.
      - host: a
        ssh: |
          set -e
          address=$(sed -n 's/^ *address: //p' ../../../cluster.yaml)
          echo "cd ../main/pki && ../bin/etcdctl --endpoints https://$address:12379" \
            '--cacert ca.crt --cert client.crt --key client.key "$@"' >ctl
          for key in /old/a /old/b /older /registry/a; do sh ctl put $key x; done
    answers: { accept: go }
    expect:
      path: [backup, go, delete, empty, healthy, same]
      state:
        ssh: test "$(sh ctl get --prefix --keys-only / | xargs)" = '/older /registry/a'

  too many keys are refused:
    lab: *lab
    inputs: { prefix: /old/, at_most: 1, etcdctl: ../main/bin/etcdctl }
    faults: *keys
    answers: { accept: go }
    expect:
      exit: 1
      says: 2 keys are more than at_most
      never: delete
      state: &intact
        ssh: test "$(sh ctl get --prefix --keys-only / | xargs)" = '/old/a /old/b /older /registry/a'

  a prefix that covers the registry is refused:
    lab: *lab
    inputs: { prefix: /reg, at_most: 9, etcdctl: ../main/bin/etcdctl }
    faults: *keys
    answers: { accept: go }
    expect: { exit: 1, says: cover all of /registry/, never: delete, state: *intact }
