<?xml version="1.0" encoding="UTF-8"?>
<!-- A synthetic fault tree in the Open-PSA format. Times are in hours. -->
<opsa-mef name="cooling">
  <label>Loss of bearing cooling over a month</label>
  <attributes>
    <attribute name="mission-time" value="720"/>
  </attributes>

  <define-fault-tree name="BearingCooling">
    <define-gate name="NoCooling">
      <or>
        <basic-event name="CoolerFouled"/>
        <atleast min="2">
          <gate name="TrainA"/>
          <gate name="TrainB"/>
          <gate name="TrainC"/>
        </atleast>
      </or>
    </define-gate>
    <define-gate name="TrainA">
      <or><basic-event name="PumpA"/><gate name="NoPower"/></or>
    </define-gate>
    <define-gate name="TrainB">
      <or><basic-event name="PumpB"/><gate name="NoPower"/></or>
    </define-gate>
    <define-gate name="TrainC">
      <label>The engine-driven pump, which needs no power</label>
      <or><basic-event name="PumpC"/><basic-event name="ValveLeftShut"/></or>
    </define-gate>
    <define-gate name="NoPower">
      <and><basic-event name="GridLost"/><basic-event name="DieselFails"/></and>
    </define-gate>
  </define-fault-tree>

  <model-data>
    <define-parameter name="PumpRate" unit="hours-1"><float value="3e-5"/></define-parameter>
    <define-basic-event name="PumpA">
      <exponential><parameter name="PumpRate"/><system-mission-time/></exponential>
    </define-basic-event>
    <define-basic-event name="PumpB">
      <exponential><parameter name="PumpRate"/><system-mission-time/></exponential>
    </define-basic-event>
    <define-basic-event name="PumpC">
      <exponential><float value="1e-4"/><system-mission-time/></exponential>
    </define-basic-event>
    <define-basic-event name="GridLost">
      <exponential><float value="5e-5"/><system-mission-time/></exponential>
    </define-basic-event>
    <define-basic-event name="DieselFails"><float value="0.03"/></define-basic-event>
    <define-basic-event name="ValveLeftShut"><float value="0.005"/></define-basic-event>
    <define-basic-event name="CoolerFouled"><float value="2e-4"/></define-basic-event>
  </model-data>
</opsa-mef>
