blueprint:
  name: Follow stomata advice
  description: >-
    Keeps each working setpoint at your own setpoint plus the advised offset. It returns to your own when advice
    expires, when the agent goes offline, and when your sensors are silent or show air wetter than the VPD floor.
    Change your own setpoints only: the working ones are overwritten every minute.
  domain: automation
  homeassistant:
    min_version: 2024.10.0
  input:
    advice:
      name: The agent's Advice sensor
      selector: {entity: {filter: {integration: mqtt, domain: sensor}}}
    thermometer:
      name: Air temperature at the crop
      selector: {entity: {filter: {domain: sensor, device_class: temperature}}}
    hygrometer:
      name: Relative humidity at the crop
      selector: {entity: {filter: {domain: sensor, device_class: humidity}}}
    own_humidity:
      name: Your humidifying setpoint
      default: ""
      selector: &own {entity: {filter: {domain: [input_number, number, sensor]}}}
    humidity:
      name: The working humidifying setpoint
      default: ""
      selector: {entity: {filter: {domain: [input_number, number, humidifier]}}}
    own_cooling:
      name: Your cooling or venting setpoint, in the thermometer's unit
      default: ""
      selector: *own
    cooling:
      name: The working cooling or venting setpoint
      default: ""
      selector: {entity: {filter: {domain: [input_number, number, climate]}}}
    own_shade:
      name: Your shade, in percent
      default: ""
      selector: *own
    shade:
      name: The working shade
      default: ""
      selector: &number {entity: {filter: {domain: [input_number, number]}}}
    own_lamps:
      name: Your lamp level, in percent
      default: ""
      selector: *own
    lamps:
      name: The working lamp level
      default: ""
      selector: *number

mode: queued
max_exceeded: silent

triggers:
  - trigger: state
    entity_id: [!input advice, !input thermometer, !input hygrometer]
  - trigger: time_pattern
    minutes: /1
  - trigger: homeassistant
    event: start

actions:
  - variables:
      advice: !input advice
      thermometer: !input thermometer
      hygrometer: !input hygrometer
      own: {humidity: !input own_humidity, cooling: !input own_cooling, shade: !input own_shade, lamps: !input own_lamps}
      working: {humidity: !input humidity, cooling: !input cooling, shade: !input shade, lamps: !input lamps}
      per_degree: "{{ 1.8 if state_attr(thermometer, 'unit_of_measurement') == '°F' else 1 }}"
      air_c: "{{ (states(thermometer) | float(0) - (32 if per_degree > 1 else 0)) / per_degree }}"
      floor: "{{ [state_attr(advice, 'min_vpd_kpa') | float(0.4), 0.2] | max }}"
      follow: >-
        {% set humid = states(hygrometer) | float(100) %}
        {{ has_value(advice) and has_value(thermometer) and has_value(hygrometer)
           and (now() - states[advice].last_updated).total_seconds() < state_attr(advice, 'valid_for_s') | float(0)
           and now() - states[thermometer].last_reported < timedelta(minutes=30)
           and now() - states[hygrometer].last_reported < timedelta(minutes=30)
           and 1 <= air_c <= 55 and humid >= 3
           and 0.61121 * e ** (17.502 * air_c / (240.97 + air_c)) * (1 - humid / 100) >= floor }}
      offset: >-
        {% set found = namespace(all={}) %}
        {% for key, low, high in [('humidity_offset_pct', 0, 20), ('temperature_offset_c', -3, 0),
                                  ('shade_pct', 0, 30), ('lamp_offset_pct', -30, 20)] %}
          {% set value = [low, state_attr(advice, key) | float(0), high] | median if follow else 0 %}
          {% set found.all = dict(found.all, **{key: value}) %}
        {% endfor %}
        {{ found.all }}
      wettest: >-
        {% set cooled = [0, air_c + offset.temperature_offset_c, 55] | median %}
        {{ 100 * (1 - floor / (0.61121 * e ** (17.502 * cooled / (240.97 + cooled)))) }}
  - repeat:
      for_each: [humidity, cooling, shade, lamps]
      sequence:
        - variables:
            target: "{{ working[repeat.item] }}"
            source: "{{ own[repeat.item] }}"
        - condition: "{{ target != '' and source not in ('', target) and is_number(states(source)) }}"
        - variables:
            value: >-
              {% set base = states(source) | float %}
              {{ {'humidity': [base, [base + offset.humidity_offset_pct, wettest] | min | round(0, 'floor')] | max
                              if follow else base,
                  'cooling': base + offset.temperature_offset_c * per_degree,
                  'shade': [base + offset.shade_pct, 100] | min,
                  'lamps': [base * (1 + offset.lamp_offset_pct / 100), 100] | min}[repeat.item] | round(1) }}
            how: >-
              {{ {'humidifier': ['set_humidity', 'humidity'], 'climate': ['set_temperature', 'temperature']}
                 .get(target.split('.')[0], ['set_value', 'value']) }}
        - condition: "{{ value != (states(target) if how[1] == 'value' else state_attr(target, how[1])) | float(-999) }}"
        - action: "{{ target.split('.')[0] }}.{{ how[0] }}"
          continue_on_error: true
          data: "{{ {'entity_id': target, how[1]: value} }}"
