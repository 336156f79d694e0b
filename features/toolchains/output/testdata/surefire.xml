<?xml version="1.0" encoding="UTF-8"?>
<testsuite xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="https://maven.apache.org/surefire/maven-surefire-plugin/xsd/surefire-test-report.xsd" name="shop.CartTest" time="0.053" tests="3" errors="0" skipped="1" failures="1">
  <testcase name="discounts" classname="shop.CartTest" time="0">
    <skipped/>
  </testcase>
  <testcase name="adds" classname="shop.CartTest" time="0.005">
    <failure message="expected:&lt;3&gt; but was:&lt;2&gt;" type="java.lang.AssertionError"><![CDATA[java.lang.AssertionError: expected:<3> but was:<2>
	at shop.CartTest.adds(CartTest.java:8)
]]></failure>
  </testcase>
  <testcase name="empty" classname="shop.CartTest" time="0.001"/>
</testsuite>