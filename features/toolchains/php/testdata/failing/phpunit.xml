<phpunit cacheResult="false"><testsuite name="all"><directory>tests</directory></testsuite></phpunit>
