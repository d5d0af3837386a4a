# etcd 3.4 to 3.5 as a playbook. It has the runbook's steps, but of its preflight only health and alarms,
# no checkpoints, and no lock, and it does not take the leader last.
- hosts: all
  module_defaults: &defaults
    ansible.builtin.command: { chdir: "{{ dir }}" }
  environment: &access
    ETCDCTL_ENDPOINTS: "{{ url }}"
    ETCDCTL_CACERT: pki/ca.crt
    ETCDCTL_CERT: pki/client.crt
    ETCDCTL_KEY: pki/client.key
  tasks:
    - ansible.builtin.command: bin/etcdctl endpoint health
    - ansible.builtin.command: bin/etcdctl alarm list
      register: alarms
      failed_when: alarms.stdout != ''
    - &hashes
      ansible.builtin.command: bin/etcdctl endpoint hashkv --cluster --write-out json
      run_once: true
      register: hashes
      failed_when: hashes.stdout | from_json | map(attribute='HashKV.hash') | unique | length != 1
    - ansible.builtin.command: ./service stage {{ to }}
    - run_once: true
      block:
        - ansible.builtin.command: bin/etcdctl snapshot save backup.db
        - ansible.builtin.command: bin/etcdctl snapshot restore backup.db --data-dir trial
        - ansible.builtin.fetch: { src: "{{ dir }}/backup.db", dest: backups }

- hosts: all
  serial: 1
  module_defaults: *defaults
  environment: *access
  tasks:
    - ansible.builtin.command: bin/etcdctl endpoint health --cluster
    - ansible.builtin.command: ./service stop
    - ansible.builtin.command: ./service install {{ to }}
    - ansible.builtin.command: ./service start
    - ansible.builtin.command: bin/etcdctl endpoint health --cluster
      register: health
      until: health.rc == 0
      retries: 60
      delay: 1

- hosts: a
  module_defaults: *defaults
  environment: *access
  tasks:
    - ansible.builtin.command: curl -q --silent --noproxy * --cacert pki/ca.crt --cert pki/client.crt --key pki/client.key {{ url }}/version
      register: versions
      until: (versions.stdout | from_json).etcdcluster == '3.5.0'
      retries: 60
      delay: 1
    - *hashes
