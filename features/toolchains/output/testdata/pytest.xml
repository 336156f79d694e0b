<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest" errors="0" failures="1" skipped="1" tests="3" time="0.026" timestamp="2026-12-25T05:55:35.589746" hostname="localhost"><testcase classname="tests.test_cart" name="test_empty" time="0.000" /><testcase classname="tests.test_cart.TestCart" name="test_adds" time="0.001"><failure message="assert -1 == 3&#10; +  where -1 = total(1, 2)">self = &lt;test_cart.TestCart object at 0x7f2d56e5d2d0&gt;

    def test_adds(self):
&gt;       assert total(1, 2) == 3
E       assert -1 == 3
E        +  where -1 = total(1, 2)

tests/test_cart.py:11: AssertionError</failure></testcase><testcase classname="tests.test_cart" name="test_discounts" time="0.000"><skipped type="pytest.skip" message="unconditional skip">/workspace/tests/test_cart.py:14: unconditional skip</skipped></testcase></testsuite></testsuites>