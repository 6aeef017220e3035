<?php

class finfo {}
