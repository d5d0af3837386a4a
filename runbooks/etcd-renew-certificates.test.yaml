schema: 1
runbook: etcd-renew-certificates
scenarios:
  new certificates are served:
    inputs:
      <<: &files
        files: peer.crt
        directory: ../main/pki
        soak: 0s
        command: >-
          ca=$PWD/../../../main-ca; cd ../main/pki &&
          openssl x509 -x509toreq -in peer.crt -key peer.key -copy_extensions copy -out request &&
          openssl x509 -req -in request -copy_extensions copy -CA "$ca.crt" -CAkey "$ca.key" -days 100 -out new &&
          cat new >peer.crt
    expect:
      path: [check, stop, start, served]
      state: etcd.main.serving_voters == 3

  one that expires too soon is taken back:
    inputs: { <<: *files, valid_for: 2500h }
    answers: { recoveries: previous-certificates }
    expect:
      exit: 5
      path: [check, previous-certificates]
      never: stop
