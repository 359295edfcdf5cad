base: &base {y: 010, 1.50: [on, ~, 0x1F, 1_000, -.5e3, 1.10], 'k': "it\'s \u00e9\n"}
merged:
  k: 1
  <<: [*base, {l: !!binary aGk=}]
  k: !!str 2
text: |-
  {{ not a template }}
folded: >
  a\/b
--- # next
- !=
...
ignored
