# Patches and restarts one host at a time, and stops at the first that fails.
#   ansible-playbook -i inventory contrib/patch-fleet.yml [--check]
# Its variables are described in docs/fleets.md.
- name: Apply hotfixes
  hosts: "{{ patcher_hosts | default('all') }}"
  serial: 1
  max_fail_percentage: 0
  gather_facts: false
  become: "{{ patcher_become | default(true) }}"
  vars:
    patcher_applying: "{{ ['--apply', '--restart'] + patcher_restart_options | default([]) }}"
    patcher_mode: "{{ ['--dry-run'] if ansible_check_mode else patcher_applying }}"
    patcher_report: "{{ patcher_run.stdout | default('{}', true) | from_json }}"
    patcher_states: "{{ patcher_report.patches | default([]) }}"
    patcher_restarts: "{{ patcher_report.restart.services | default([]) }}"
    patcher_exits:
      "2": patcher could not do this
      "3": a patch no longer fits this release
      "4": the change failed and is not in place
      "5": the rollback did not finish, and this host needs attention now
  tasks:
    - name: Run patcher
      ansible.builtin.command:
        argv: >-
          {{ [patcher_program | default('/opt/patcher/bin/patcher'), '--json']
             + patcher_mode + patcher_options | default([]) }}
        expand_argument_vars: false
      check_mode: false  # a dry run writes nothing
      register: patcher_run
      failed_when: false
      changed_when: >-
        patcher_states | selectattr('state', 'eq', 'pending') | list | length > 0
        if ansible_check_mode else
        patcher_report.changed | default(false)
        or patcher_restarts | rejectattr('result', 'eq', 'not-needed') | list | length > 0

    - name: Stop at a failure
      ansible.builtin.fail:
        msg: >-
          Exit {{ patcher_run.rc }}, {{ patcher_exits[patcher_run.rc | string] | default('failed') }}:
          {{ patcher_report.error.message | default(patcher_run.stderr or patcher_run.msg) }}
          {{ patcher_states | selectattr('state', 'eq', 'drifted') | map(attribute='id') | join(', ') }}
      when: patcher_run.rc not in ([0, 3] if patcher_allow_drift | default(false) | bool else [0])
