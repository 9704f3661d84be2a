blueprint:
  name: Send stomata alerts to a phone
  description: Notifies you when any agent raises or clears an alert, or stays offline for five minutes.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    notify:
      name: Notify action
      description: Such as notify.mobile_app_my_phone.
      selector: {text: {}}

mode: parallel
max: 100

triggers:
  - trigger: mqtt
    topic: stomata/+/alert
    qos: 1
    id: alert
  - trigger: mqtt
    topic: stomata/+/status
    payload: offline
    id: offline

actions:
  - variables:
      device: "{{ trigger.topic.split('/')[1] }}"
  - if: {condition: trigger, id: alert}
    then:
      - action: !input notify
        data:
          title: >-
            {{ device }} {{ trigger.payload_json.camera or '' }}:
            {{ trigger.payload_json.code | replace('_', ' ') }} {{ trigger.payload_json.state }}
          message: "{{ trigger.payload_json.message if trigger.payload_json.state == 'raised' else 'This has passed.' }}"
    else:
      - wait_for_trigger:
          - trigger: mqtt
            topic: "stomata/{{ device }}/status"
            payload: online
        timeout: {minutes: 5}
      - condition: "{{ not wait.trigger }}"
      - action: !input notify
        data:
          title: "{{ device }} is offline"
          message: The agent has been offline for five minutes. The house runs on your own setpoints.
