<?xml version="1.0"?>
<ruleset name="observer">
  <file>.</file>
  <rule ref="PSR12">
    <!-- PHP gives the methods of a stream wrapper their names. -->
    <exclude name="PSR1.Methods.CamelCapsMethodName"/>
  </rule>
</ruleset>
