<?xml version="1.0" encoding="UTF-8"?>
<component type="desktop-application">
  <id>local.halfscope.Halfscope</id>
  <name>Halfscope</name>
  <summary>Inspect huge ONNX models and convert them to float16</summary>
  <metadata_license>CC0-1.0</metadata_license>
  <project_license>GPL-3.0-only</project_license>
  <description>
    <p>
      Halfscope draws an ONNX model of any size and measures the range of each tensor. It finds what overflows in
      float16, keeps those nodes in float32, and exports a model that works. A command line does the same on a server.
    </p>
  </description>
  <launchable type="desktop-id">halfscope.desktop</launchable>
  <provides>
    <binary>halfscope</binary>
    <binary>halfscope-cli</binary>
    <mediatype>application/x-onnx</mediatype>
    <mediatype>application/x-halfscope-project</mediatype>
  </provides>
  <content_rating type="oars-1.1"/>
</component>
