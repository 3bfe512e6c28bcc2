<?xml version="1.0"?>
<tomo><acquisition><tomo_N>200</tomo_N><scanRange>180</scanRange><energy>-1</energy>
<projectionSize><DIM_1>2048</DIM_1></projectionSize></acquisition></tomo>
