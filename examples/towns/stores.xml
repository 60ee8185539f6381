<stores>
  <store name="towns" class="TextFileKeyValueStore">
    <configuration>
      <property><name>paths</name><value>towns.tsv</value></property>
    </configuration>
  </store>
</stores>
