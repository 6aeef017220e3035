<?php
return <?py= lambda: secret ?>;
