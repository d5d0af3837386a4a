# etcd 3.4 to 3.5 as a playbook. It has no trial restore, compares no hashes and does not take the
# leader last, so it does less than the runbook.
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
    - ansible.builtin.command: ./service stage {{ to }}
    - run_once: true
      block:
        - ansible.builtin.command: bin/etcdctl snapshot save backup.db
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
  tasks:
    - ansible.builtin.command: curl -q --silent --noproxy * --cacert pki/ca.crt --cert pki/client.crt --key pki/client.key {{ url }}/version
      register: versions
      until: (versions.stdout | from_json).etcdcluster == '3.5.0'
      retries: 60
      delay: 1
